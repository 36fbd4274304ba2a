# The cluster-version operator waits for the versions listed here, and stores relatedObjects early
# so that must-gather works even if the operator never starts.
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: example
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
spec: {}
status:
  versions:
  - {name: operator, version: "0.0.1-snapshot"}
  - {name: operator-image, version: "registry.example.com/example/operator:latest"}
  - {name: web, version: "0.0.1-snapshot"}
  relatedObjects:
  - {group: "", resource: namespaces, name: openshift-example}
  - {group: image.openshift.io, resource: imagestreams, namespace: openshift-example, name: ""}
