function ops = catalog(afresh)
%CATALOG  The daemon's steps as a struct array, which is fetched only once unless AFRESH is true.
    persistent known known_url
    server = fovea.server();
    if afresh || ~strcmp(known_url, server.url)
        known = fetch();
        known_url = server.url;
    end
    ops = known;
end

function ops = fetch()
    reply = fovea.internal.request('GET', '/v1/ops', {});
    answer = fovea.internal.decode(reply.type, reply.body, []);
    ops = uniform(answer.ops, {'name', 'family', 'summary', 'measures', 'params'});
    for i = 1:numel(ops)
        ops(i).params = uniform(ops(i).params, ...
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
