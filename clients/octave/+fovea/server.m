function settings = server(varargin)
%SERVER  Where the daemon is.
%   FOVEA.SERVER('url', URL, 'token', TOKEN, 'patience', SECONDS) sets any of these for the session.
%   By default they are FOVEA_URL (or http://127.0.0.1:8420), FOVEA_TOKEN and 60. The patience is
%   how long one call waits, in all, for a daemon that is busy.
%
%   S = FOVEA.SERVER gives the settings in force.
%
%   See also FOVEA.RUN.
    persistent chosen
    if isempty(chosen)
        chosen = cell(0, 2);
    end
    chosen = [chosen; fovea.internal.pairs(varargin)];
    settings = struct('url', getenv('FOVEA_URL'), 'token', getenv('FOVEA_TOKEN'), 'patience', 60);
    known = cellfun(@(name) isfield(settings, name), chosen(:, 1));
    if ~all(known)
        chosen = chosen(known, :);
        error('fovea:usage', 'The settings are url, token and patience.');
    end
    for i = 1:size(chosen, 1)
        settings.(chosen{i, 1}) = chosen{i, 2};
    end
    settings.token = strtrim(char(settings.token));
    settings.url = regexprep(strtrim(char(settings.url)), '/+$', '');
    if isempty(settings.url)
        settings.url = 'http://127.0.0.1:8420';
    elseif strncmp(settings.url, 'unix:', 5)
        error('fovea:usage', 'This client cannot use a Unix socket. Give it http://HOST:PORT.');
    elseif isempty(strfind(settings.url, '://'))
        settings.url = ['http://' settings.url];
    end
end
