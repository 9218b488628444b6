function url = escape(text)
%ESCAPE  Percent-encode all but the steps' own syntax.
    bytes = unicode2native(text, 'UTF-8');
    pieces = num2cell(char(bytes));
    odd = ~ismember(bytes, uint8(['a':'z' 'A':'Z' '0':'9' '-_.~/:,=']));
    pieces(odd) = arrayfun(@(byte) sprintf('%%%02X', byte), bytes(odd), 'UniformOutput', false);
    url = ['' pieces{:}];
end
