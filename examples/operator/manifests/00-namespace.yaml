apiVersion: v1
kind: Namespace
metadata:
  name: openshift-example
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: example-operator
  namespace: openshift-example
