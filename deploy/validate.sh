#!/bin/bash
# Checks the Compose file, the systemd unit and the Kubernetes manifests, each with its own
# validator. It deploys nothing, and needs the network only to install the validators.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$PWD/build/deploy-tools
scratch=$(mktemp -d)
servers=()
clean_up() {
  for server in "${servers[@]}"; do
    kill -KILL "$server" || true
    wait "$server" || true
  done 2>/dev/null
  rm -rf "$scratch"
}
trap clean_up EXIT

check_compose() {
  "$tools/bin/docker-compose" --file deploy/compose.yaml --profile setup config --quiet
}

check_systemd() {
  # The validator wants the program to exist, and only warns of a setting that it does not know.
  sed 's|^ExecStart=fettled|ExecStart=/bin/true|' deploy/systemd/fettled.service >"$scratch/fettled.service"
  systemd-analyze verify "$scratch/fettled.service" 2>&1 | tee "$scratch/complaints"
  [[ ! -s $scratch/complaints ]]
  systemd-analyze security --offline=true --threshold=20 "$scratch/fettled.service" | tail -n 1
}

# A real API server on loopback, without nodes, judges the manifests as a cluster would.
start_api_server() {
  local port token
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  token=$(openssl rand -hex 16)
  echo "$token,validator,1,system:masters" >"$scratch/tokens"
  openssl genrsa -out "$scratch/accounts.key" 2048

  # This etcd names a Unix socket as if it were a host and a port.
  env -C "$scratch" "$tools/bin/etcd" --listen-client-urls unix://client:0 \
    --advertise-client-urls unix://client:0 --listen-peer-urls unix://peer:0 &>"$scratch/etcd.log" &
  servers+=($!)
  env -C "$scratch" "$tools/bin/kube-apiserver" --etcd-servers unix://client:0 \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" \
    --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 --cert-dir . \
    --token-auth-file tokens --service-account-issuer validator \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
    &>"$scratch/api.log" &
  servers+=($!)

  kubectl=(env -u HTTPS_PROXY -u https_proxy "$tools/bin/kubectl" --kubeconfig /dev/null
    --cache-dir "$scratch/cache" --server "https://127.0.0.1:$port" --token "$token"
    --certificate-authority "$scratch/apiserver.crt")
  for _ in {1..120}; do
    "${kubectl[@]}" get --raw /readyz &>/dev/null && return
    sleep 1
  done
  tail "$scratch"/*.log
  return 1
}

check_kubernetes() {
  start_api_server
  "${kubectl[@]}" create namespace trial
  "${kubectl[@]}" label namespace trial pod-security.kubernetes.io/warn=restricted
  "${kubectl[@]}" apply --namespace trial --kustomize deploy/kubernetes --dry-run=server \
    --validate=strict --warnings-as-errors
}

deploy/install-packages.sh test lint
[[ -x $tools/bin/kube-apiserver ]] || micromamba create -q -y -p "$tools" -c conda-forge \
  docker-compose etcd kubernetes-client kubernetes-server
check_compose
check_systemd
check_kubernetes
echo "The Compose file, the systemd unit and the Kubernetes manifests are valid."
