# Finds the programs that the tests run, or fetches them into a cache. It installs nothing on the system.
# tests/run sources this in the project's root.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/rollwave
version=${ROLLWAVE_KUBERNETES_VERSION:-1.34.3}
# Version 0.1.0.
released_commit=654cf3c

control_plane=(etcd kube-apiserver kube-scheduler kube-controller-manager)
cluster_programs=("${control_plane[@]}" kubectl openssl prometheus)
runtime=(containerd containerd-shim-runc-v2 runc busybox ptp host-local loopback)
store_programs=(kubelet socat "${runtime[@]}")

# Searches as the harness does.
locate() {
    PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH type -P "$1"
}

have() {
    local program
    for program; do
        locate "$program" >/dev/null || return 1
    done
}

# Takes a folder in the cache, then packages.
install_from_conda_forge() {
    command -v micromamba >/dev/null || return 1
    echo "Installing ${*:2} from conda-forge into $cache/$1" >&2
    micromamba create --yes --quiet --prefix "$cache/$1" --override-channels --channel conda-forge "${@:2}"
}

# Takes a program, a folder in the cache, and the package that holds the program.
provide() {
    have "$1" && return
    PATH=$PATH:$cache/$2/bin
    have "$1" && return
    install_from_conda_forge "$2" "$3" && have "$1"
}

provide_control_plane() {
    have "${control_plane[@]}" && return
    export KUBEBUILDER_ASSETS=$cache/kubernetes-$version/bin
    have "${control_plane[@]}" && return
    install_from_conda_forge "kubernetes-$version" "kubernetes-server=$version" etcd && have "${control_plane[@]}"
}

provide_cluster_programs() {
    provide_control_plane &&
        provide kubectl "kubectl-$version" "kubernetes-client=$version" &&
        provide openssl openssl openssl &&
        provide prometheus prometheus prometheus
}

can_make_stores() {
    ((EUID == 0)) && unshare --net --mount --pid --fork mount -t tmpfs probe /tmp 2>/dev/null
}

# The packages are only unpacked, since installing containerd would start it as a service.
unpack_runtime() (
    command -v apt-get >/dev/null || exit 1
    echo "Unpacking containerd, runc, busybox and the CNI plugins from the system's packages into $cache/runtime" >&2
    mkdir -p "$cache" && scratch=$(mktemp -d "$cache/unpacking.XXXXXX") || exit 1
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" && mkdir -p lists/partial files bin || exit 1
    apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o APT::Sandbox::User=root)
    "${apt[@]}" update && "${apt[@]}" download containerd runc busybox-static containernetworking-plugins || exit 1
    for package in *.deb; do
        dpkg-deb --extract "$package" files || exit 1
    done
    for program in "${runtime[@]}"; do
        cp "$(find files -type f -perm -u+x -name "$program" -print -quit)" bin/ || exit 1
    done
    rm -rf "$cache/runtime" && mv bin "$cache/runtime"
)

provide_runtime() {
    have "${runtime[@]}" && return
    # It goes first, because a system's own busybox is seldom static.
    PATH=$cache/runtime:$PATH
    have "${runtime[@]}" && return
    unpack_runtime && have "${runtime[@]}"
}

provide_store_programs() {
    provide kubelet "kubelet-$version" "kubernetes-node=$version" && provide socat socat socat && provide_runtime
}

# It is built under another name in the project's own target folder, which already holds the dependencies.
build_released_binary() (
    git cat-file -e "$released_commit^{commit}" 2>/dev/null || exit 1
    echo "Building the released binary from commit $released_commit" >&2
    target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
    source=$(mktemp -d) || exit 1
    trap 'rm -rf "$source"' EXIT
    git archive "$released_commit" | tar -x -C "$source" && cd "$source" || exit 1
    # An example is built with the same features of the dependencies as the tests are.
    printf '\n[[example]]\nname = "released"\npath = "src/released.rs"\n' >>Cargo.toml
    mv src/main.rs src/released.rs
    CARGO_INCREMENTAL=0 cargo build --locked --quiet --example released --target-dir "$target" || exit 1
    mkdir -p "${1%/*}" && mv "$target/debug/examples/released" "$1"
)

provide_released_binary() {
    [[ -z ${ROLLWAVE_RELEASED:-} ]] || return 0
    local binary=$cache/released-$released_commit/rollwave
    [[ -x $binary ]] || build_released_binary "$binary" || return 1
    export ROLLWAVE_RELEASED=$binary
}

provide_release() {
    [[ -z ${ROLLWAVE_RELEASE:-} ]] || return 0
    local folder
    folder=$(realpath -m "${CARGO_TARGET_DIR:-target}/release-under-test")
    rm -rf "$folder" && release/build "$folder" >&2 && export ROLLWAVE_RELEASE=$folder
}
