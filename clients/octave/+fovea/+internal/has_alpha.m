function known = has_alpha(matrix, said)
%HAS_ALPHA  What the daemon said of a matrix's last channel, where NPY would suggest otherwise.
%   HAS_ALPHA(MATRIX, SAID) notes that, and HAS_ALPHA(MATRIX) gives it, or empty. A matrix can carry
%   no label, so the last 256 are recognized by their size and the sum of each channel.
    persistent notes
    known = [];
    if ~isnumeric(matrix) || ndims(matrix) ~= 3 || ~ismember(size(matrix, 3), [2 4]) || ...
       (nargin == 1 && isempty(notes))
        return
    end
    sums = zeros(1, 4);
    sums(1:size(matrix, 3)) = nansums(matrix);
    key = [size(matrix), sums];
    is_it = false(0, 1);
    if ~isempty(notes)
        is_it = all(notes(:, 1:end - 1) == key, 2);
    end
    if nargin == 1
        known = logical(notes(is_it, end));
        return
    end
    notes = notes(~is_it, :);
    if said ~= (isa(matrix, 'uint8') && size(matrix, 3) == 4)
        notes = [notes(max(end - 254, 1):end, :); key, said];
    end
end

function sums = nansums(matrix)
    columns = reshape(real(matrix), [], size(matrix, 3));
    columns(~isfinite(columns)) = 0;
    sums = sum(columns, 1, 'double');
end
