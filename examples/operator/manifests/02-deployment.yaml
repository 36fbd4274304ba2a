# Building a release replaces 0.0.1-snapshot with the release's version. Outside a release, replace
# it yourself, here and in the ClusterOperator. The three images are yours to fill in.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: example-operator
  namespace: openshift-example
spec:
  replicas: 1
  strategy:
    type: Recreate # the old leader gives up its lease before the new one asks for it
  selector:
    matchLabels: {app: example-operator}
  template:
    metadata:
      labels: {app: example-operator}
    spec:
      serviceAccountName: example-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        image: registry.example.com/example/operator:latest
        env:
        - {name: RELEASE_VERSION, value: 0.0.1-snapshot}
        - {name: OPERAND_IMAGE, value: "registry.example.com/example/web:latest"}
        - {name: SAMPLE_IMAGE, value: "registry.example.com/example/sample:latest"}
        resources:
          requests: {cpu: 10m, memory: 50Mi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
