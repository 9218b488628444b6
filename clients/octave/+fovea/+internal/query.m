function text = query(options)
%QUERY  The end of a URL, for a cell with a name and a value in each row.
    text = '';
    separators = '?&';
    for i = 1:size(options, 1)
        pair = [options{i, 1} '=' fovea.internal.text_of(options{i, 2})];
        text = [text separators(min(i, 2)) fovea.internal.escape(pair)]; %#ok<AGROW>
    end
end
