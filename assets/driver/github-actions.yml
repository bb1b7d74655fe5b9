# Keeps a rollout file and the cluster in step. Copy it to .github/workflows/rollwave.yml.
# It needs a runner that reaches the cluster and has rollwave, and two secrets that each hold a kubeconfig.
name: rollwave

on:
  pull_request:
    paths: [pos/**]
  push:
    branches: [main]
    paths: [pos/**]
  # A visit does what is due. Leave this out if `rollwave run` drives in the cluster.
  schedule:
    - cron: "*/5 * * * *"

permissions:
  contents: read

jobs:
  diff:
    # A fork gets no secrets, and must not run on a machine that reaches the stores.
    if: github.event_name == 'pull_request' && !github.event.pull_request.head.repo.fork
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - name: Show what a merge would change
        env:
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          CREDENTIALS: ${{ secrets.VIEWER_KUBECONFIG }}
        # Exit 5 only says that something differs. Exit 2, for a fault in the files, fails the check.
        run: |
          (umask 077 && printf '%s' "$CREDENTIALS" > "$KUBECONFIG")
          rollwave diff pos/rollout.yaml || [ $? = 5 ]

  apply:
    if: github.event_name == 'push'
    runs-on: self-hosted
    concurrency: rollwave-apply
    steps:
      - uses: actions/checkout@v4
      - name: Start the release, or change its policy
        env:
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          CREDENTIALS: ${{ secrets.OPERATOR_KUBECONFIG }}
        # Exit 3, for input that was rolled back, fails the run.
        run: |
          (umask 077 && printf '%s' "$CREDENTIALS" > "$KUBECONFIG")
          rollwave apply pos/rollout.yaml --reason "commit $GITHUB_SHA by $GITHUB_ACTOR"

  visit:
    if: github.event_name == 'schedule'
    runs-on: self-hosted
    concurrency: rollwave-visit
    steps:
      - name: Do what is due
        env:
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          CREDENTIALS: ${{ secrets.OPERATOR_KUBECONFIG }}
        # Exit 4 is "not yet". Exit 3, such as a halt, fails the run.
        run: |
          (umask 077 && printf '%s' "$CREDENTIALS" > "$KUBECONFIG")
          rollwave run pos -n retail --once || [ $? = 4 ]
