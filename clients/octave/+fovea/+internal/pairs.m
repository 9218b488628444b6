function table = pairs(list)
%PAIRS  Names and values by turns, as a cell with a row for each pair.
    is_text = cellfun(@(name) ischar(name) || isstring(name), list(1:2:end));
    if mod(numel(list), 2) ~= 0 || ~all(is_text)
        error('fovea:usage', 'Give further arguments as pairs of a name and a value.');
    end
    table = reshape(list, 2, []).';
    table(:, 1) = cellfun(@char, table(:, 1), 'UniformOutput', false);
end
