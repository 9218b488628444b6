function [sharp, kernel, edges] = deblur_by_steps(blurred, span)
%DEBLUR_BY_STEPS  Blind deblurring as three calls, with each stage in hand as a matrix.
%   [SHARP, KERNEL, EDGES] = DEBLUR_BY_STEPS(imread('shaken.jpg'), SPAN) finds and undoes a blur of
%   at most SPAN pixels, by default 21.
%
%   One round of the calls explains only a blur of a few pixels. So they begin on a small copy, where
%   the blur is that short, and each round starts from the last one's result (Cho and Lee, 2009).
%   fovea.run('deblur', blurred) does it all in one call, and checks that the result is better.
    if nargin < 2
        span = 21;
    end
    sharp = blurred;
    for level = max(floor(2 * log2(span / 5)), 0):-1:0
        scale = sqrt(2) ^ -level;
        shape = round([size(blurred, 2), size(blurred, 1)] * scale);
        resize = sprintf('resize:width=%d,height=%d', shape);
        small = fovea.run(resize, blurred);
        sharp = fovea.run(resize, sharp);
        for turn = 1:4
            edges = fovea.run('shock', sharp, 'iterations', 2);
            kernel = fovea.run('psf', small, 'latent', edges, 'size', ceil(span * scale));
            sharp = fovea.run('deconvolve', small, 'psf', kernel, 'method', 'tv', 'weight', 0.01);
        end
    end
    % That weight kept only the strong edges. This keeps all that the noise allows.
    sharp = fovea.run('deconvolve', blurred, 'psf', kernel);
end
