function reply = request(method, path, parts, is_form)
%REQUEST  One call of the daemon, with retries. Raises its refusal.
%   PARTS has a name and a value for ENCODE in each row. REPLY has type, body and findings.
%   A single part is the body itself, unless IS_FORM is given and true.
%   Java's HttpURLConnection does the work, and keeps connections open: webwrite in Octave cannot
%   send bytes.
    if ~usejava('jvm')
        error('fovea:usage', 'This needs Java. On Debian or Ubuntu, install default-jre-headless.');
    end
    server = fovea.server();
    [pieces, content_type] = body_of(parts, nargin > 3 && is_form);
    waited = 0;
    while true
        try
            reply = exchange(server, method, path, pieces, content_type);
        catch failure
            error('fovea:unreachable', ['No whole reply from %s (%s). Start fovead, or set ' ...
                  'FOVEA_URL to where it runs.'], server.url, strtok(failure.message, char(10)));
        end
        if reply.status < 300
            return
        end
        waited = waited + reply.retry_after;
        if ~ismember(reply.status, [429 503]) || ~(waited <= server.patience)
            refuse(reply);
        end
        % Spread out, without drawing on the user's random numbers.
        pause(reply.retry_after * (1 + mod(now() * 86400e3, 250) / 1000));
    end
end

function [pieces, content_type] = body_of(parts, is_form)
    pieces = {};
    content_type = 'application/octet-stream';
    if size(parts, 1) == 1 && ~is_form
        pieces = fovea.internal.encode(parts{1, 2});
    elseif size(parts, 1) > 0
        [~, tag] = fileparts(tempname());
        boundary = sprintf('fovea-%s-%.0f', tag, now() * 86400e3);
        content_type = ['multipart/form-data; boundary=' boundary];
        for i = 1:size(parts, 1)
            head = sprintf('--%s\r\nContent-Disposition: form-data; name="%s"\r\n\r\n', ...
                           boundary, parts{i, 1});
            content = fovea.internal.encode(parts{i, 2});
            pieces = [pieces, {int8(head)}, content, {int8([13 10])}]; %#ok<AGROW>
        end
        pieces{end + 1} = int8(sprintf('--%s--\r\n', boundary));
    end
end

function reply = exchange(server, method, path, pieces, content_type)
    url = javaObject('java.net.URL', [server.url path]);
    connection = url.openConnection();
    connection.setRequestMethod(method);
    connection.setRequestProperty('Accept', '*/*');
    connection.setConnectTimeout(10000);
    connection.setInstanceFollowRedirects(false);
    if ~isempty(server.token)
        connection.setRequestProperty('Authorization', ['Bearer ' server.token]);
    end
    if ~isempty(pieces)
        connection.setRequestProperty('Content-Type', content_type);
        send_body(connection, pieces);
    end

    reply.status = double(connection.getResponseCode());
    reply.type = header(connection, 'Content-Type', '');
    reply.findings = jsondecode(header(connection, 'Fovea-Report', '{}'));
    reply.retry_after = retry_after(connection);
    if reply.status < 400
        stream = connection.getInputStream();
    else
        stream = connection.getErrorStream();
    end
    reply.body = read_body(stream, str2double(header(connection, 'Content-Length', '')));
end

function send_body(connection, pieces)
    connection.setDoOutput(true);
    % Not in streaming mode, where Java drops the text of a 401.
    stream = javaObject('java.io.DataOutputStream', connection.getOutputStream());
    for i = 1:numel(pieces)
        if isscalar(pieces{i})
            stream.writeByte(int32(pieces{i}));
        elseif ~isempty(pieces{i})
            stream.write(pieces{i}, int32(0), int32(numel(pieces{i})));
        end
    end
    stream.close();
end

function bytes = read_body(stream, declared)
    % An array is copied on its way into Java, so only a buffer that lives there can be filled.
    % DECLARED is NaN for a reply in chunks.
    pieces = {};
    count = 0;
    if ~isempty(stream)
        channel = javaMethod('newChannel', 'java.nio.channels.Channels', stream);
        while count >= 0 && (isempty(pieces) || isnan(declared))
            buffer = javaMethod('allocate', 'java.nio.ByteBuffer', int32(max(declared, 65536)));
            while count >= 0 && buffer.hasRemaining()
                count = channel.read(buffer);
            end
            pieces{end + 1} = reshape(buffer.array(), 1, []); %#ok<AGROW>
        end
        pieces{end} = pieces{end}(1:buffer.position());
        channel.close();
    end
    bytes = typecast(int8([pieces{:}]), 'uint8');
    if numel(bytes) < declared
        error('fovea:unreachable', 'it broke off');
    end
end

function value = header(connection, name, preset)
    value = char(connection.getHeaderField(name));
    if isempty(value)
        value = preset;
    end
end

function seconds = retry_after(connection)
    % NaN without the header. One that holds a date counts as a second.
    text = header(connection, 'Retry-After', '');
    seconds = NaN;
    if ~isempty(text)
        seconds = max(str2double(text), 1);
    end
end

function refuse(reply)
    kinds = {'badRequest', 400; 'denied', [401 403]; 'notFound', 404; 'badInput', [413 415 422]; ...
             'busy', [429 503]; 'timedOut', 504; 'failed', reply.status};
    kind = kinds{find(cellfun(@(codes) any(codes == reply.status), kinds(:, 2)), 1), 1};
    detail = sprintf('The server answered %d.', reply.status);
    if ~isempty(strfind(reply.type, 'problem+json'))
        problem = fovea.internal.decode(reply.type, reply.body, []);
        detail = problem.detail;
    end
    error(['fovea:' kind], '%s', detail);
end
