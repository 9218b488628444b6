function results = outputs(pipeline, input, varargin)
%OUTPUTS  Make several results from one upload.
%   R = FOVEA.OUTPUTS(PIPELINE, A, NAME, PART, ...) runs a JSON pipeline, given as text or as a
%   struct, on the matrix or file A. R is a containers.Map from each output's name to a matrix
%   (NPY), a struct (JSON), text (CSV) or a file's bytes. An output's format is its extension's,
%   or the one that it names, or else NPY.
%
%   Example:
%     r = fovea.outputs(struct('outputs', struct('soft', 'gaussian', 'edges', 'sobel')), A);
%     imagesc(r('edges'));
%
%   See also FOVEA.RUN.
    narginchk(2, Inf);
    if isstruct(pipeline)
        pipeline = jsonencode(pipeline);
    end
    text = struct('bytes', unicode2native(char(pipeline), 'UTF-8'));
    parts = [{'image', input}; fovea.internal.pairs(varargin)];
    [options, parts] = fovea.internal.with_alpha({'format', 'npy'}, parts);
    path = ['/v1/run' fovea.internal.query(options)];
    reply = fovea.internal.request('POST', path, [{'pipeline', text}; parts]);

    results = containers.Map();
    boundary = regexp(reply.type, 'boundary="?([^";]+)', 'tokens', 'once');
    if isempty(boundary)
        results('result') = fovea.internal.decode(reply.type, reply.body, input);
        fovea.internal.take_findings(reply.findings, results('result'), false);
        return
    end
    newline_pair = char([13 10]);
    body = [uint8(newline_pair), reply.body];
    starts = strfind(char(body), [newline_pair '--' boundary{1}]);
    for i = 1:numel(starts) - 1
        part = body(starts(i):starts(i + 1) - 1);
        gaps = strfind(char(part(1:min(end, 65536))), [newline_pair newline_pair]);
        head = char(part(1:gaps(1)));
        name = regexp(head, ' name="([^"]*)"', 'tokens', 'once');
        type = regexpi(head, 'Content-Type: *([^\r]*)', 'tokens', 'once');
        results(name{1}) = fovea.internal.decode(type{1}, part(gaps(1) + 4:end), input);
        report = regexpi(head, 'Fovea-Report: *([^\r]*)', 'tokens', 'once');
        if ~isempty(report)
            fovea.internal.take_findings(jsondecode(report{1}), results(name{1}), false);
        end
    end
end
