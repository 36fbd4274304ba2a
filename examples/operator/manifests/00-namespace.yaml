# The cluster-version operator skips, without an error, any object that lacks the include annotation
# of the cluster's profile.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-example
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: example-operator
  namespace: openshift-example
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
