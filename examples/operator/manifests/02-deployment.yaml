# Building a release replaces 0.0.1-snapshot with the release's version, and each image that
# image-references lists with the release's own. Outside a release, replace them yourself, here and
# in the ClusterOperator.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: example-operator
  namespace: openshift-example
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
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
        args: ["--metrics-address=:8080"]
        ports:
        - {name: metrics, containerPort: 8080}
        env:
        - {name: RELEASE_VERSION, value: "0.0.1-snapshot"}
        - {name: OPERATOR_IMAGE, value: "registry.example.com/example/operator:latest"}
        - {name: OPERAND_IMAGE, value: "registry.example.com/example/web:latest"}
        - {name: SAMPLE_IMAGE, value: "registry.example.com/example/sample:latest"}
        resources:
          requests: {cpu: 10m, memory: 50Mi}
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
