function [options, parts] = with_alpha(options, parts)
%WITH_ALPHA  Say again which of the matrices that came from the daemon have alpha.
%   The query's has_alpha holds for all matrices of a request, so it follows the first of PARTS, and
%   another that differs goes as a TIFF, which can say so itself.
    if any(strcmp(options(:, 1), 'has_alpha'))
        return
    end
    first = fovea.internal.has_alpha(parts{1, 2});
    if ~isempty(first)
        options(end + 1, :) = {'has_alpha', first};
    end
    for i = 2:size(parts, 1)
        own = fovea.internal.has_alpha(parts{i, 2});
        if ~isempty(own) && ~isequal(own, first)
            query = fovea.internal.query({'format', 'tiff'; 'has_alpha', own});
            reply = fovea.internal.request('POST', ['/v1/run/convert' query], parts(i, :));
            parts{i, 2} = struct('bytes', reply.body);
        end
    end
end
