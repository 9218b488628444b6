function time_requests()
%TIME_REQUESTS  For each line "STEPS INPUT OUTPUT", make that request; print wall and CPU seconds.
    while true
        words = strsplit(input('', 's'));
        cpu = cputime();
        wall = tic();
        fovea.run(words{1}, words{2}, 'output', words{3});
        fprintf('%g %g\n', toc(wall), cputime() - cpu);
        fflush(stdout);
    end
end
