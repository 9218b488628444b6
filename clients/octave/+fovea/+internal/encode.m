function pieces = encode(value)
%ENCODE  The bytes of an upload, as a cell of int8 vectors.
%   VALUE is a file's name, a matrix, or a struct with the field bytes, or with the field matrix for
%   a vector that is not a signal. A matrix becomes NPY in Fortran order, which is its own.
    if ischar(value) || isstring(value)
        pieces = {read_file(char(value))};
    elseif isstruct(value) && isfield(value, 'bytes')
        pieces = {typecast(value.bytes, 'int8')};
    elseif isstruct(value) && isfield(value, 'matrix')
        pieces = npy(value.matrix, size(value.matrix));
    elseif ~isnumeric(value) && ~islogical(value)
        error('fovea:usage', 'Expected a matrix or a file''s name, not a %s.', class(value));
    elseif isvector(value) && ~isscalar(value)
        pieces = npy(value, numel(value));
    else
        pieces = npy(value, size(value));
    end
end

function bytes = read_file(path)
    [file, cause] = fopen(path, 'r');
    if file < 0
        error('fovea:file', 'Cannot read %s: %s.', path, cause);
    end
    bytes = fread(file, Inf, '*int8');
    fclose(file);
end

function pieces = npy(matrix, shape)
    samples = full(matrix(:));
    if ~isreal(matrix)
        type = 'c8';
        samples = reshape(single([real(samples), imag(samples)]).', [], 1);
    elseif isa(samples, 'double') && (isscalar(shape) || any(abs(samples) > 2^24))
        type = 'f8';  % The daemon refuses numbers, such as time stamps, that single would ruin.
    elseif isfloat(samples)
        type = 'f4';
        samples = single(samples);
    elseif islogical(samples)
        type = 'b1';
        samples = uint8(samples);
    else
        name = class(samples);
        type = sprintf('%s%d', name(1), numel(typecast(zeros(1, name), 'int8')));
    end
    header = sprintf('{''descr'': ''<%s'', ''fortran_order'': True, ''shape'': (%s), }', ...
                     type, sprintf('%d,', shape));
    header = [uint8([147, double('NUMPY'), 1, 0, 118, 0]), uint8(sprintf('%-117s\n', header))];
    pieces = {typecast(header, 'int8'), typecast(samples, 'int8')};
end
