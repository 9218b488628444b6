function result = graph(algorithm, edges, varargin)
%GRAPH  Run a graph algorithm on Fovea.
%   R = FOVEA.GRAPH(ALGORITHM, EDGES, NAME, VALUE, ...) runs 'bfs', 'sssp', 'components', 'scc',
%   'color', 'pagerank' or 'mst'. EDGES is a file's name, a matrix with rows [FROM TO] or
%   [FROM TO WEIGHT], or a sparse adjacency matrix. R.values has a number for each of R.ids, and
%   NaN where a vertex was not reached.
%
%   Example:
%     r = fovea.graph('sssp', [1 2 0.5; 2 3 2; 1 3 4], 'source', 1);
%
%   See also FOVEA.RUN.
    narginchk(2, Inf);
    if issparse(edges)
        [from, to, weight] = find(edges);
        head = sprintf('%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n', ...
                       size(edges, 1), size(edges, 2), numel(from));
        edges = struct('bytes', uint8([head lines([from(:), to(:), double(weight(:))])]));
    elseif isnumeric(edges)
        edges = struct('bytes', uint8(lines(double(edges))));
    end
    query = fovea.internal.query(fovea.internal.pairs(varargin));
    path = ['/v1/graph/' fovea.internal.escape(char(algorithm)) query];
    reply = fovea.internal.request('POST', path, {'graph', edges});
    result = fovea.internal.decode(reply.type, reply.body, []);
end

function text = lines(rows)
    text = '';
    if ~isempty(rows)
        text = sprintf([repmat('%.17g ', 1, size(rows, 2)) '\n'], rows.');
    end
end
