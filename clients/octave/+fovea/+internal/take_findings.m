function take_findings(findings, result, is_seen)
%TAKE_FINDINGS  Note a result's alpha, and unless the caller gets FINDINGS, warn of what they say.
    if isfield(findings, 'has_alpha')
        fovea.internal.has_alpha(result, findings.has_alpha);
    end
    if is_seen
        return
    end
    if isfield(findings, 'warning')
        warning('fovea:irregular', '%s', findings.warning);
    end
    if isfield(findings, 'scale')
        warning('fovea:scaled', 'The result was scaled to fit: value = sample * %.9g + %.9g.', ...
                findings.scale, findings.offset);
    end
    if isfield(findings, 'truncated') && findings.truncated
        warning('fovea:truncated', 'A list was truncated. Raise its step''s limit for the rest.');
    end
end
