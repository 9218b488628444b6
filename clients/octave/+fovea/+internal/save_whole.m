function save_whole(path, bytes)
%SAVE_WHOLE  Write a hidden file beside PATH, and move it there once it is whole.
    [~, tag] = fileparts(tempname());
    draft = fullfile(fileparts(path), ['.fovea-' tag]);
    [file, cause] = fopen(draft, 'w');
    if file < 0
        error('fovea:file', 'Cannot write %s: %s.', path, cause);
    end
    cleanup = onCleanup(@() remove(draft));
    fwrite(file, bytes);
    % Octave's fclose keeps quiet about a failed flush, which the size then shows.
    closed = fclose(file) == 0;
    if ~closed || size_of(draft) ~= numel(bytes) || isfolder(path) || ~move(draft, path)
        error('fovea:file', 'Cannot write %s.', path);
    end
end

function count = size_of(path)
    file = fopen(path, 'r');
    fseek(file, 0, 'eof');
    count = ftell(file);
    fclose(file);
end

function moved = move(from, to)
    if exist('OCTAVE_VERSION', 'builtin')  % Its movefile goes through a shell.
        moved = rename(tilde_expand(from), tilde_expand(to)) == 0;
    else
        moved = movefile(from, to, 'f');
    end
end

function remove(path)
    if isfile(path)
        delete(path);
    end
end
