function [sharp, kernel, edges] = deblur_by_steps(blurred)
%DEBLUR_BY_STEPS  Blind deblurring as three calls, with each stage in hand as a matrix.
%   [SHARP, KERNEL, EDGES] = DEBLUR_BY_STEPS(imread('shaken.jpg'));
%
%   fovea.run('deblur', blurred) does it all in one call, and checks that the result is better.

    % A shock filter steepens the soft edges: a first guess at the sharp picture.
    edges = fovea.run('shock', blurred, 'iterations', 10);

    % The PSF is the kernel that turns such guesses into the photo. The daemon refines both by turns,
    % from coarse to fine, so it takes the photo itself.
    kernel = fovea.run('psf', blurred);

    sharp = fovea.run('deconvolve', blurred, 'psf', kernel);
end
