function text = text_of(value)
%TEXT_OF  A value as a URL has it. A matrix is a list, row by row.
    if islogical(value) && isscalar(value)
        words = {'false', 'true'};
        text = words{1 + value};
    elseif isnumeric(value) || islogical(value)
        numbers = double(value.');
        text = sprintf('%.15g:', numbers);
        if ~isequal(sscanf(text, '%f:'), numbers(:))
            text = sprintf('%.17g:', numbers);
        end
        text = text(1:end - 1);
    else
        text = char(value);
    end
end
