function value = decode(media_type, bytes, input)
%DECODE  A reply as a matrix, a struct or text; any other file stays bytes.
%   A signal comes back as a row if INPUT was one, and else as a column.
    if ~isempty(strfind(media_type, 'npy'))
        value = from_npy(bytes, (isnumeric(input) || islogical(input)) && isrow(input));
    elseif ~isempty(strfind(media_type, 'json'))
        value = jsondecode(native2unicode(bytes, 'UTF-8'));
    elseif strncmp(media_type, 'text/', 5)
        value = native2unicode(bytes, 'UTF-8');
    else
        value = bytes;
    end
end

function matrix = from_npy(bytes, as_row)
    classes = struct('u1', 'uint8', 'u2', 'uint16', 'i4', 'int32', 'f4', 'single', ...
                     'f8', 'double', 'c8', 'single');
    start = 11 + double(bytes(9)) + 256 * double(bytes(10));
    fields = regexp(char(bytes(11:start - 1)), '''descr'': ''.(\w+)''.*\((.*)\)', 'tokens', 'once');
    shape = sscanf(fields{2}, '%d,').';
    samples = typecast(bytes(start:end), classes.(fields{1}));
    if strcmp(fields{1}, 'c8')
        samples = complex(samples(1:2:end), samples(2:2:end));
    end
    if numel(shape) > 1
        matrix = permute(reshape(samples, fliplr(shape)), numel(shape):-1:1);
    elseif as_row
        matrix = samples(:).';
    else
        matrix = samples(:);
    end
end
