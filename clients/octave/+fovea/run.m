function [result, findings] = run(steps, input, varargin)
%RUN  Send a matrix or a file through Fovea's steps.
%   B = FOVEA.RUN(STEPS, A) runs steps such as 'gray/gaussian:sigma=2' on A, which is an H-by-W or
%   H-by-W-by-C matrix, a vector (a signal), or a file's name. B is single, and an integer A counts
%   as 0 to 1. Labels are int32 and spectra complex. After a measurement, B is a struct.
%
%   B = FOVEA.RUN(STEPS, A, NAME, VALUE, ...) gives the last step's parameters. One of type image
%   takes a matrix or a file's name. These names are the request's own:
%
%     'depth'    8 or 16, for B of class uint8 or uint16
%     'output'   a file to write, whole or not at all, in the format of its extension; B is empty
%     'page', 'quality', 'compression', 'format', 'icc', 'samples', 'has_alpha', 'header',
%     'column', 'decimal', 'dpr', 'max_bytes', 'metadata', 'series', 'rate'   as in the HTTP API
%     'axes'     those of a stack, such as 'yxz' for H-by-W-by-Z or 'yxczt'; B has them too
%     'voxel'    its voxel's size in micrometers, as [Z Y X]
%
%   With a cell array of up to 1024 inputs, or an H-by-W-by-C-by-N matrix without 'axes', all go
%   in one request. B is then H-by-W-by-C-by-N, so their results must be images of one size.
%
%   The last of two or four channels is alpha in a uint8 A of four, and in an unchanged result that
%   had alpha. For any other A with alpha, give 'has_alpha', true.
%
%   [B, FINDINGS] = FOVEA.RUN(...) also gives the steps' scalar findings, as a struct. Without
%   FINDINGS, an irregular file, a scaled result and a truncated list each raise a warning.
%
%   The daemon computes in single precision, so a double A is rounded to that. An error has the
%   daemon's own message, and an identifier such as 'fovea:badRequest' or 'fovea:badInput'.
%
%   Example:
%     sharp = fovea.run('deconvolve', blurred, 'psf', kernel, 'method', 'lucy');
%
%   See also FOVEA.OPS, FOVEA.GRAPH, FOVEA.OUTPUTS, FOVEA.SERVER.
    narginchk(2, Inf);
    given = fovea.internal.pairs(varargin);
    is_batch = iscell(input) || (ndims(input) == 4 && isempty(value_of(given, 'axes')));
    items = items_of(input, is_batch);
    input = items{1};
    option_names = {'output', 'format', 'depth', 'page', 'quality', 'compression', 'icc', ...
                    'samples', 'has_alpha', 'header', 'column', 'decimal', 'dpr', 'max_bytes', ...
                    'metadata', 'axes', 'voxel', 'series', 'rate'};
    is_option = ismember(given(:, 1), option_names);
    [steps, parts] = add_parameters(char(steps), given(~is_option, :), input);
    options = given(is_option, :);
    output = value_of(options, 'output');
    options(strcmp(options(:, 1), 'output'), :) = [];

    if isempty(value_of(options, 'format'))
        options(end + 1, :) = {'format', default_format(steps, output)};
    end
    [options, parts] = fovea.internal.with_alpha(options, [{'image', input}; parts]);
    route = '/v1/run/';
    if is_batch
        route = '/v1/batch/';
        options(strcmp(options(:, 1), 'format'), :) = [];
        options = [options; {'format', 'npy'; 'layout', 'hwc'}];
        parts = [repmat({'image'}, numel(items), 1), items(:); parts(2:end, :)];
    end
    path = [route fovea.internal.escape(steps) fovea.internal.query(options)];
    reply = fovea.internal.request('POST', path, parts, is_batch);
    if isempty(output)
        result = fovea.internal.decode(reply.type, reply.body, input);
        if is_batch
            result = permute(result, [2 3 4 1]);
        end
    else
        fovea.internal.save_whole(char(output), reply.body);
        result = [];
    end
    findings = reply.findings;
    fovea.internal.take_findings(findings, result, nargout > 1);
end

function items = items_of(input, is_batch)
    items = {input};
    if iscell(input)
        items = input;
    elseif is_batch
        items = num2cell(input, 1:3);
    end
    if isempty(items)
        error('fovea:usage', 'There are no inputs.');
    end
end

function value = value_of(options, name)
    value = [options{strcmp(options(:, 1), name), 2}];
end

function [op, param] = look_up(steps, name)
    % The last step and its parameter NAME, or empty. The daemon may have been upgraded since the
    % catalog was fetched, so a miss asks again.
    for afresh = [false true]
        ops = fovea.internal.catalog(afresh);
        op = ops(strcmp({ops.name}, regexprep(unquoted(steps), '^.*/|:[^/]*$', '')));
        param = [];
        if ~isempty(op)
            param = op.params(strcmp({op.params.name}, name));
            if isempty(name) || ~isempty(param)
                return
            end
        end
    end
end

function format = default_format(steps, output)
    if isempty(output)
        op = look_up(steps, '');
        formats = {'npy', 'json'};
        format = formats{1 + any([op.measures])};
    else
        [~, ~, extension] = fileparts(char(output));
        format = extension(2:end);
    end
end

function [steps, parts] = add_parameters(steps, given, input)
    parts = cell(0, 2);
    separators = ':,';
    given = with_width(steps, given, input);
    for i = 1:size(given, 1)
        [name, value] = given{i, :};
        [~, param] = look_up(steps, name);
        if isempty(param)
            value = 'unknown';  % The daemon will name the slip, and what was likely meant.
        elseif strcmp(param.type, 'image')
            parts(end + 1, :) = {['part' num2str(i)], as_part(value, input)}; %#ok<AGROW>
            value = parts{end, 1};
        end
        has_some = ~isempty(regexp(unquoted(steps), ':[^/]*$', 'once'));
        steps = [steps separators(1 + has_some) name '=' quoted(value)]; %#ok<AGROW>
    end
end

function text = quoted(value)
    % Such that it cannot become further parameters or steps.
    text = fovea.internal.text_of(value);
    if ~isempty(regexp(text, '[/,"]|^\s|\s$', 'once'))
        text = ['"' strrep(text, '"', '""') '"'];
    end
end

function steps = unquoted(steps)
    steps = regexprep(steps, '"[^"]*"', '');
end

function given = with_width(steps, given, input)
    % A matrix travels row by row, so the step must be told how long a row is.
    values = value_of(given, 'values');
    if ~(isnumeric(values) || islogical(values)) || isempty(values) || ...
       any(strcmp(given(:, 1), 'width')) || ~isempty(regexp(steps, '[:,]width=[^/]*$', 'once')) || ...
       (isvector(values) && is_signal(input))
        return
    end
    op = look_up(steps, '');
    if ~isempty(op) && any(strcmp({op.params.name}, 'width'))
        given(end + 1, :) = {'width', size(values, 2)};
    end
end

function answer = is_signal(input)
    answer = (isnumeric(input) || islogical(input)) && isvector(input);
end

function value = as_part(value, input)
    % Beside an image, a column is a vertical kernel, which as a signal would lie on its side.
    if (isnumeric(value) || islogical(value)) && iscolumn(value) && ~is_signal(input)
        value = struct('matrix', value);
    end
end
