# A made-up stream with the fault of Bugzilla 1663406: one tag imported, one failed, and an alias
# of the failed one, which therefore has no status entry.
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  name: jenkins
  namespace: openshift
  generation: 2
spec:
  tags:
  - name: "1"
    generation: 2
    from:
      kind: DockerImage
      name: registry.example.com/ci/jenkins:1
  - name: "2"
    generation: 2
    from:
      kind: DockerImage
      name: registry.example.com/ci/jenkins:2
  - name: latest
    generation: 1
    from:
      kind: ImageStreamTag
      name: "2"
status:
  tags:
  - tag: "1"
    items:
    - created: "2024-05-01T10:00:00Z"
      dockerImageReference: registry.example.com/ci/jenkins@sha256:1111111111111111111111111111111111111111111111111111111111111111
      image: sha256:1111111111111111111111111111111111111111111111111111111111111111
      generation: 2
  - tag: "2"
    items: null
    conditions:
    - type: ImportSuccess
      status: "False"
      generation: 2
      lastTransitionTime: "2024-05-01T10:00:00Z"
      reason: InternalError
      message: "Internal error occurred: unknown: Not Found"
