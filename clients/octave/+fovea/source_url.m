function url = source_url(path, varargin)
%SOURCE_URL  The URL of a site's image, signed without a call to the daemon.
%   URL = FOVEA.SOURCE_URL('shop/2026/hat.heic', 'steps', 'resize:width=640', 'key', KEY) gives the
%   path and query, to put after the daemon's or the CDN's address. KEY is the text of the daemon's
%   signing-key-file; without it, the URL is not signed. Any other pair goes into the query, such as
%   'format', 'preset', or 'expires' with the Unix seconds at which the signature ends.
%
%   See also FOVEA.RUN.
    options = fovea.internal.pairs(varargin);
    is_key = strcmp(options(:, 1), 'key');
    file = fovea.internal.escape(regexprep(char(path), '^/+', ''));
    url = ['/v1/sources/' strrep(strrep(strrep(file, ':', '%3A'), ',', '%2C'), '=', '%3D')];
    mark = '?';
    for i = find(~is_key)'
        pair = [options{i, 1} '=' fovea.internal.text_of(options{i, 2})];
        url = [url mark fovea.internal.escape(pair)];
        mark = '&';
    end
    if any(is_key)
        url = [url mark 'signature=' hmac(strtrim(char(options{find(is_key, 1, 'last'), 2})), url)];
    end
end

function digits = hmac(key, text)
    if isempty(key)
        error('fovea:usage', 'The key is empty. Give the text of signing-key-file.');
    end
    bytes = @(text) typecast(unicode2native(text, 'UTF-8'), 'int8');
    mac = javaMethod('getInstance', 'javax.crypto.Mac', 'HmacSHA256');
    mac.init(javaObject('javax.crypto.spec.SecretKeySpec', bytes(key), 'HmacSHA256'));
    digits = sprintf('%02x', typecast(int8(mac.doFinal(bytes(text))), 'uint8'));
end
