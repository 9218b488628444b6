#!/usr/bin/env bash
# What scripts/test-systemd runs, as root in its virtual machine.
set -eEuo pipefail
systemd-detect-virt --quiet --vm && [[ $0 == /test/run ]] || exit 2
exec >/dev/ttyS0 2>&1
trap 'echo "failed at line $LINENO: $BASH_COMMAND"; journalctl --no-pager -n 40 -u "fovead*"' ERR
cd /test

token=first
call() { curl --fail-with-body -sS -m 120 -H "Authorization: Bearer $token" "${@:2}" "127.0.0.1:8420$1"; }
property() { systemctl show --value -p "$1" fovead; }
eventually() {
    for _ in {1..120}; do
        "$@" && return
        sleep 0.5
    done
    return 1
}
has_restarted() { [[ $(property NRestarts) == "$1" && $(property ActiveState) == active ]]; }
run_job() {
    local job
    job=$(call /v1/run/invert -H 'Prefer: respond-async' --data-binary @sample.jpg | grep -oE '[0-9a-f]{32}')
    call "/v1/jobs/$job?wait=100" | grep -q '"state":"done"'
}
systemctl --version | sed -n 1p

echo "socket activation, with a token file that only a group may read"
groupadd fovea-secrets
install -m 640 -g fovea-secrets <(echo "first name=a") /etc/fovea/tokens
echo "token-file = /etc/fovea/tokens" >>/etc/fovea/fovea.conf
install -D -m 640 -g fovea-secrets sample.jpg /srv/photos/hat.jpg
echo "source = shop=file:///srv/photos" >>/etc/fovea/fovea.conf
mkdir -p /etc/systemd/system/fovead.service.d
printf '[Service]\nSupplementaryGroups=fovea-secrets\n' >/etc/systemd/system/fovead.service.d/group.conf
systemctl daemon-reload
systemctl start fovead.socket
[[ $(property ActiveState) == inactive ]]
call /readyz
[[ $(property StatusText) == "Serving on the cpu back end" ]]
pid=$(property MainPID)
[[ $(stat -c %u "/proc/$pid") != 0 ]]

echo "TIFF and WebP, through helper processes"
call '/v1/run/resize:width=64?format=tiff' --data-binary @sample.jpg -o small.tiff
call '/v1/run/invert?format=webp' --data-binary @small.tiff -o small.webp
call /v1/run/stats --data-binary @small.webp | grep -q '"width":64'
systemctl status --no-pager -n 0 fovead

echo "a folder as a source, and the result cache"
call '/v1/sources/shop/hat.jpg?steps=resize:width=64' -o hat.jpg
[[ -s /var/cache/fovea/results.db ]]

echo "the store"
image=/v1/images/$(call /v1/images --data-binary @sample.jpg | grep -oE '[0-9a-f]{32}')
run_job

echo "reload"
echo "second name=a" >/etc/fovea/tokens
systemctl reload fovead
token=second
eventually call /v1/device -o /dev/null
[[ $(property MainPID) == "$pid" ]]

echo "restart, with no request lost"
systemctl restart fovead &
for _ in {1..10}; do
    call "$image" | cmp - sample.jpg
done
wait $!
pid_before=$pid pid=$(property MainPID)
[[ $pid != "$pid_before" ]]

echo "the watchdog spares a live daemon, and replaces a frozen one"
sleep 35
[[ $(property MainPID) == "$pid" ]]
kill -STOP "$pid"
sleep 20
eventually has_restarted 1
journalctl -u fovead | grep 'Watchdog timeout'
call "$image" | cmp - sample.jpg

echo "a crash"
kill -KILL "$(property MainPID)"
eventually has_restarted 2
call "$image" | cmp - sample.jpg

echo "a fleet, with fleet-service.conf"
systemctl start redis-server
echo "broker = redis://localhost:6379" >>/etc/fovea/fovea.conf
cp fleet-service.conf /etc/systemd/system/fovead.service.d/
systemctl daemon-reload
systemctl restart fovead
run_job
[[ $(redis-cli EXISTS fovea:totals) == 1 ]]

echo "stop"
systemctl stop fovead.socket fovead
[[ $(property Result) == success && $(property ExecMainStatus) == 0 ]]

echo "a bad setting is not retried"
echo "threads = none" >>/etc/fovea/fovea.conf
systemctl start fovead && false
sleep 5
[[ $(property ActiveState) == failed && $(property ExecMainStatus) == 2 ]]

echo "all passed"
