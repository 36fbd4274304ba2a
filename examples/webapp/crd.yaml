apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: webapps.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: WebApp, plural: webapps}
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Wanted, type: string, jsonPath: .spec.version}
    - {name: Running, type: string, jsonPath: .status.version}
    - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
    - {name: Stalled, type: string, jsonPath: '.status.conditions[?(@.type=="Stalled")].status'}
    - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
    - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [version, secretName]
            properties:
              version: {type: string, minLength: 1}
              secretName: {type: string, minLength: 1}
              replicas: {type: integer, format: int32, minimum: 1, default: 2}
              paused: {type: boolean}
          status:
            type: object
            # kstatus takes an object without a status for Current. This makes it wait for the first reconcile.
            default: {observedGeneration: -1}
            properties:
              observedGeneration: {type: integer, format: int64}
              url: {type: string}
              version: {type: string}
              conditions: # The library writes up to eight, which leaves one for another controller.
                type: array
                maxItems: 9
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items: # as controller-gen writes metav1.Condition
                  type: object
                  required: [type, status, reason, message, lastTransitionTime]
                  properties:
                    type:
                      type: string
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                    status: {type: string, enum: ["True", "False", Unknown]}
                    reason:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                    message: {type: string, maxLength: 32768}
                    lastTransitionTime: {type: string, format: date-time}
                    observedGeneration: {type: integer, format: int64, minimum: 0}
