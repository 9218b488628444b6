"""The client for Octave and MATLAB, in Octave. Its own functions give the expected values."""

import numpy as np
import pytest
from PIL import Image
from scipy import io, ndimage
from skimage import data
from support.blurs import gain, likeness, photographed, streak
from support.clients import CLIENTS, OCTAVE, execute, need


@pytest.fixture
def octave(fovea):
    need("octave-cli")
    return lambda script: execute(*OCTAVE, "--eval", script, url=fovea.url).stdout.decode()


def test_matrices_come_back_without_loss(octave):
    octave("""
        for shape = {[5 7], [5 7 3], [4 3 5], [1 9], [9 1], [1 1]}
            floats = single(randn(shape{1})) .^ 9;
            assert(fovea.run('convert', floats), floats);
            assert(fovea.run('convert', double(floats)), floats);
            bytes = randi(255, shape{1}, 'uint8');
            assert(fovea.run('convert', bytes, 'depth', 8), bytes);
            words = randi(65535, shape{1}, 'uint16');
            assert(fovea.run('convert', words, 'depth', 16), words);
        end
        assert(fovea.run('convert', single([NaN Inf; -Inf 0])), single([NaN Inf; -Inf 0]));
        assert(fovea.run('convert', int32([1 2; 70000 4])), int32([1 2; 70000 4]));
        assert(fovea.run('convert', eye(3) > 0), single(full(eye(3))));
        assert(fovea.run('crop', magic(5), 'x', 3, 'y', 1, 'width', 2, 'height', 3), ...
               single(magic(5)(2:4, 4:5)));
        assert(fovea.run('convert', 'in.png', 'depth', 8), imread('in.png'));
    """)


def test_a_cell_array_or_a_stack_goes_as_a_batch(octave):
    octave("""
        for shape = {[5 7 3 4], [5 7 1 2]}
            stack = single(randn(shape{1}));
            assert(fovea.run('multiply', stack, 'value', 2), 2 * stack);
        end
        A = imread('in.png');
        assert(fovea.run('convert', {'in.png', 255 - A}, 'depth', 8), cat(4, A, 255 - A));
        assert(fovea.run('convert', {A}, 'depth', 8), A);
    """)


def test_spectra_parameters_and_findings(octave):
    octave("""
        A = single(magic(6)(:, 1:5));
        assert(fovea.run('fft', A), fft2(A), 1e-3);
        assert(fovea.run('ifft', fft2(A)), A, 1e-4);
        assert(fovea.run('fft', [1 2 3]), single(fft([1 2 3])), 1e-5);
        for kernel = {[1 2 3; 4 5 6; 7 8 10], [1; 2; 4], [1 2 4]}
            assert(fovea.run('convolve', A, 'kernel', kernel{1}, 'border', 'zero'), ...
                   conv2(A, kernel{1}, 'same'), 1e-3);
        end
        assert(fovea.run('add', [1; 2], 'other', [10; 20]), single([11; 22]));
        assert(fovea.run('add', zeros(1, 1, 3), 'value', [1 pi 1e-9]), single(cat(3, 1, pi, 1e-9)));
        assert(size(fovea.run('resize:width=50', A, 'enlarge', false)), size(A));
        stats = fovea.run('invert/stats', A);
        assert(stats.max, 1 - double(min(A(:))));
        [~, found] = fovea.run('gray/threshold', 'in.png');
        assert(found.level > 0.2 && found.level < 0.8);
    """)


def test_a_matrix_of_values_keeps_its_shape(octave):
    octave("""
        A = single(magic(6)(:, 1:5));
        for kernel = {[1; 2; 4], [1 2 4], 1:9, [1 2 3 4 5; 6 7 8 9 0; 1 1 1 1 2]}
            assert(fovea.run('convolve', A, 'values', kernel{1}, 'border', 'zero'), ...
                   conv2(A, kernel{1}, 'same'), 1e-2);
        end
        assert(fovea.run('convolve', A, 'values', 1:9, 'width', 3, 'border', 'zero'), ...
               conv2(A, reshape(1:9, 3, 3).', 'same'), 1e-2);
        assert(fovea.run('convolve', [0; 1; 0], 'values', [1; 2; 4]), single([1; 2; 4]));
        assert(fovea.run('matrix', ones(1, 1, 3), 'values', magic(3)), single(15 * ones(1, 1, 3)));
    """)


def test_the_options_and_notices_and_the_alpha_of_a_result(octave):
    Image.new("RGBA", (3, 2), (255, 0, 0, 102)).save("clear.png")
    octave("""
        pixel = @(A) double(A(1, 1, :)(:).');
        clear_red = fovea.run('convert', 'clear.png');
        assert(pixel(fovea.run('flatten', clear_red)), [1 0.6 0.6], 1e-6);
        over_black = fovea.run('composite', zeros(2, 3, 3), 'overlay', clear_red);
        assert(pixel(over_black), [0.4 0 0], 1e-6);
        r = fovea.outputs(struct('outputs', struct('cyan', 'invert')), clear_red);
        assert(pixel(fovea.run('flatten', r('cyan'))), [0.6 1 1], 1e-6);
        assert(pixel(fovea.run('invert', clear_red / 2)), [0.5 1 1 0.8], 1e-6);
        assert(pixel(fovea.run('invert', clear_red / 2, 'has_alpha', true)), [0.5 1 1 0.2], 1e-6);
        assert(fovea.run('convert', uint16([7 9; 1 400]), 'samples', 'raw'), single([7 9; 1 400]));

        [~, found] = fovea.run('convert', [200 200; 200 4000], 'output', 'fitted.png');
        assert(double(imread('fitted.png')) * found.scale + found.offset, [200 200; 200 4000], 8);
        assert(lastwarn(), '');
        fovea.run('convert', [200 200; 200 4000], 'output', 'fitted.png');
        assert(nthargout(2, @lastwarn), 'fovea:scaled');
    """)


def test_it_works_where_isfield_gives_a_scalar_for_no_names(octave, here):
    """As MATLAB's is said to."""
    (here / "isfield.m").write_text("""
        function answer = isfield(value, names)
            answer = ~isempty(names) && isstruct(value);
            if answer
                answer = ismember(names, fieldnames(value));
            end
        end
    """)
    octave("assert(isfield(struct(), {}), false); assert(fovea.run('invert', 1), single(0));")


def test_errors_have_identifiers(octave):
    printed = octave("""
        for call = {{'gaussian', 1, 'sigam', 2}, {'gray', 'absent.png'}, {'gray', {}}, ...
                    {'gray', ones(2, 2, 2, 2, 2)}, {'gray', 1, 'sigma'}, ...
                    {'gray', 'in.png', 'output', 'no/out.png'}, {'diff', 1.7e9 + (1:4)}, ...
                    {'sobel', 1e9 + magic(4)}}
            try, fovea.run(call{1}{:}); catch failure, disp(failure.identifier); end
        end
    """)
    kinds = ["badRequest", "file", "usage", "badInput", "usage", "file", "badInput", "badInput"]
    assert printed.split() == [f"fovea:{kind}" for kind in kinds]


def test_ops_lists_and_explains(octave, fovea):
    printed = octave("fovea.ops, fovea.ops('box')")
    assert all(op["summary"] in printed for op in fovea.get("/v1/ops").json()["ops"])
    assert "border: reflect|nearest|wrap|zero; default reflect" in printed


def test_several_outputs(octave):
    octave("""
        outputs = struct('twice', 'add', 'turned', 'transpose');
        A = single(magic(3));
        results = fovea.outputs(struct('outputs', outputs), A, 'other', A);
        assert(results('twice'), 2 * A);
        assert(results('turned'), A.');
        results = fovea.outputs('{"outputs": {"stats.json": "stats"}}', A);
        assert(results('stats.json').mean, 5);
    """)


def test_graphs(octave):
    octave("""
        edges = [1 2 0.5; 2 3 2; 1 3 4];
        paths = fovea.graph('sssp', edges, 'source', 2);
        assert(paths.values, [NaN; 0; 2]);
        paths = fovea.graph('sssp', sparse(edges(:, 1), edges(:, 2), edges(:, 3), 4, 4));
        assert([paths.ids, paths.values], [1 0; 2 0.5; 3 2.5; 4 NaN]);
        hops = fovea.graph('bfs', struct('bytes', uint8('ann,bo')), 'source', 'ann');
        assert([hops.ids, num2cell(hops.values)], {'ann', 0; 'bo', 1});
    """)


def test_the_example_finds_a_known_blur_and_undoes_it(octave):
    shake = ndimage.gaussian_filter(np.pad(streak(11), 1), 0.5)
    blurred, truth = photographed(data.camera()[60:284, 140:364] / 255, shake, noise=0.005)
    Image.fromarray(np.uint8(blurred.clip(0, 1) * 255 + 0.5)).save("shaken.png")
    octave(f"""
        addpath('{CLIENTS}/octave/examples');
        [restored, kernel] = deblur_by_steps(imread('shaken.png'));
        save('-v6', 'all.mat');
    """)
    found = io.loadmat("all.mat")
    assert likeness(found["kernel"], shake) > max(0.85, likeness(found["kernel"], np.flip(shake)))
    assert gain(found["restored"], blurred, truth) > 3


def test_a_text_stays_one_value(octave):
    octave("""
        page = ones(40, 200);
        mine = fovea.run('text', page, 'text', 'a/"b", c', 'size', 20, 'color', 'navy');
        assert(mine, fovea.run('text:text="a/""b"", c",size=20,color=0x000080', page));
        assert(min(mine(:)), single(0));
    """)


def test_a_stack_and_a_recording(octave):
    octave("""
        V = single(rand(6, 7, 20));
        K = single(rand(3, 3, 5));
        assert(fovea.run('project', V, 'axes', 'yxz'), max(V, [], 3));
        assert(fovea.run('convolve', V, 'kernel', K, 'border', 'zero', 'axes', 'yxz'), ...
               convn(V, K, 'same'), 1e-4);
        S = single(rand(6, 7, 2, 5));
        [B, found] = fovea.run('invert', S, 'axes', 'yxcz', 'voxel', [0.5 0.1 0.1]);
        assert(B, 1 - S);
        assert(found.voxel, '0.5:0.1:0.1');
        fovea.run('convert', V, 'axes', 'yxz', 'output', 'stack.tif');
        assert(fovea.run('convert', 'stack.tif'), permute(V, [3 1 2]));
        [~, found] = fovea.run('convert', sin(1:80), 'rate', 8000, 'output', 'tone.wav');
        assert(found.rate, 8000);
    """)
