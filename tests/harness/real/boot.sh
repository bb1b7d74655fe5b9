# The first process of a store, in its new namespaces. Nothing that it mounts is seen outside them.
set -eu
home=${0%/*}
source "$home/environment"

shield_the_host() {
    # A kubelet tunes the kernel and the cgroups that it finds, and these belong to the machine that runs the tests.
    local path
    for path in /proc/sys $(findmnt --list --noheadings --types cgroup,cgroup2 --output TARGET); do
        mount --bind -o ro "$path" "$path"
    done
    mount -t tmpfs run /run

    # The network's settings are the store's own, and the CNI plugin has to change them.
    mkdir /run/writable
    mount -t proc proc /run/writable
    mount --bind /run/writable/sys/net /proc/sys/net

    # The kubelet stops unless it finds these values.
    pretend vm/overcommit_memory 1
    pretend vm/panic_on_oom 0
    pretend kernel/panic 10
    pretend kernel/panic_on_oops 1
    pretend kernel/keys/root_maxkeys 1000000
    pretend kernel/keys/root_maxbytes 25000000
}

# Takes a kernel setting, and the value that the store is to see.
pretend() {
    local file=/run/${1##*/}
    echo "$2" >"$file"
    mount --bind "$file" "/proc/sys/$1"
}

shield_the_host
pretend kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
mount --bind "$home/disk/lib" /var/lib
mount --bind "$home/disk/log" /var/log
mount --make-rshared /
busybox hostname "${home##*/}"
busybox ip link set lo up
# There is no kube-proxy, so the store itself answers for the Service of the API server.
busybox ip address add "$API_SERVICE/32" dev lo

cd "$home"
socat "TCP-LISTEN:$API_PORT,bind=127.0.0.1,fork,nodelay" UNIX-CONNECT:api.sock &
socat "TCP-LISTEN:443,bind=$API_SERVICE,fork,nodelay" UNIX-CONNECT:api.sock &
socat "TCP-LISTEN:$REGISTRY_PORT,bind=127.0.0.1,fork,nodelay" UNIX-CONNECT:registry.sock &
socat UNIX-LISTEN:kubelet.sock,fork,unlink-early "TCP:127.0.0.1:$KUBELET_PORT" &

containerd --config containerd.toml >>containerd.log 2>&1 &
until [[ -S /run/containerd/containerd.sock ]]; do
    kill -0 $! || { tail containerd.log; exit 1; }
    sleep 0.1
done
kubelet --config kubelet.json --kubeconfig kubeconfig --cloud-provider external &
# This shell stays, to reap the orphans.
wait $!
