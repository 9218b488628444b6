function catalog = ops(name)
%OPS  The steps that the daemon has.
%   FOVEA.OPS lists them, and FOVEA.OPS(NAME) explains one. C = FOVEA.OPS(...) gives a struct array
%   with the fields name, family, summary, measures and params instead.
%
%   See also FOVEA.RUN.
    chosen = fovea.internal.catalog(true);
    if nargin > 0
        chosen = chosen(strcmp({chosen.name}, name));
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
