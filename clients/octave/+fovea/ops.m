function catalog = ops(name)
%OPS  The steps that the daemon has.
%   FOVEA.OPS lists them, and FOVEA.OPS(NAME) explains one. C = FOVEA.OPS(...) gives a struct array
%   with the fields name, family, summary, measures and params instead.
%
%   See also FOVEA.RUN.
    persistent known known_url
    server = fovea.server();
    if nargout == 0 || ~strcmp(known_url, server.url)
        known = fetch();
        known_url = server.url;
    end
    chosen = known;
    if nargin > 0
        chosen = known(strcmp({known.name}, name));
        if isempty(chosen)
            error('fovea:badRequest', 'There is no step ''%s''. fovea.ops lists them.', char(name));
        end
    end
    if nargout > 0
        catalog = chosen;
    elseif nargin > 0
        explain(chosen);
    else
        columns = [{chosen.name}; {chosen.summary}];
        fprintf('%-14s %s\n', columns{:});
    end
end

function catalog = fetch()
    reply = fovea.internal.request('GET', '/v1/ops', {});
    answer = fovea.internal.decode(reply.type, reply.body, []);
    catalog = uniform(answer.ops, {'name', 'family', 'summary', 'measures', 'params'});
    for i = 1:numel(catalog)
        catalog(i).params = uniform(catalog(i).params, ...
                                    {'name', 'type', 'help', 'default', 'min', 'max', 'choices'});
    end
end

function rows = uniform(list, fields)
    % jsondecode gives a cell where the objects' keys differ.
    if isstruct(list)
        list = num2cell(list);
    end
    values = cell(numel(fields), numel(list));
    for i = 1:numel(list)
        for k = find(isfield(list{i}, fields))
            values{k, i} = list{i}.(fields{k});
        end
    end
    rows = cell2struct(values, fields, 1);
end

function explain(op)
    fprintf('%s\n', op.summary);
    for i = 1:numel(op.params)
        param = op.params(i);
        values = param.type;
        if ~isempty(param.choices)
            values = strjoin(param.choices(:).', '|');
        elseif ~isempty(param.min)
            values = sprintf('%s, %.10g to %.10g', values, param.min, param.max);
        end
        if ~isempty(param.default)
            values = [values '; default ' fovea.internal.text_of(param.default)]; %#ok<AGROW>
        end
        fprintf('  %s: %s\n      %s\n', param.name, values, param.help);
    end
end
