---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: toolsets.triagemcp.dev
spec:
  group: triagemcp.dev
  names:
    categories:
    - triage
    kind: ToolSet
    listKind: ToolSetList
    plural: toolsets
    singular: toolset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.source
      name: Source
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ToolSet defines SQL tools, and a narrower view served at /mcp/<name>.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ToolSetSpec lists the tools of one view.
            properties:
              description:
                description: Description says what the tools are for.
                type: string
              include:
                description: Include adds built-in tools, or tools that another ToolSet
                  defines, by name or glob. It grants nothing.
                items:
                  maxLength: 128
                  minLength: 1
                  type: string
                maxItems: 2000
                type: array
              selector:
                description: Selector picks the targets, roots and sources that this
                  view shows. The default is all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              source:
                description: Source names the IBMiSource that the tools run on.
                maxLength: 253
                minLength: 1
                type: string
              title:
                description: Title is a short name for people.
                type: string
              tools:
                additionalProperties:
                  description: SQLTool is one statement that an agent can run.
                  properties:
                    annotations:
                      description: Annotations are shown to MCP clients. Other keys
                        are accepted and not shown.
                      properties:
                        category:
                          description: Category is a note for people.
                          type: string
                        destructiveHint:
                          description: DestructiveHint says that the tool may destroy
                            data. The default is true for a tool that writes.
                          type: boolean
                        domain:
                          description: Domain is a note for people.
                          type: string
                        idempotentHint:
                          description: IdempotentHint says that a second call changes
                            nothing more. The default is false for a tool that writes.
                          type: boolean
                        openWorldHint:
                          description: OpenWorldHint says that the tool reaches beyond
                            the database.
                          type: boolean
                        readOnlyHint:
                          description: ReadOnlyHint says that the tool changes nothing.
                            The default follows security.readOnly.
                          type: boolean
                        title:
                          description: Title is the tool's name for people. The default
                            is made from its name.
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    category:
                      description: Category is a note for people.
                      type: string
                    description:
                      description: Description tells the agent what the tool answers.
                      minLength: 1
                      type: string
                    destructiveHint:
                      description: DestructiveHint says that the tool may destroy
                        data. The default is true for a tool that writes.
                      type: boolean
                    domain:
                      description: Domain is a note for people.
                      type: string
                    enabled:
                      description: Enabled false keeps the tool from being checked
                        or served.
                      type: boolean
                    fetchAllRows:
                      description: FetchAllRows returns up to 30,000 rows, unless
                        rowsToFetch is set.
                      type: boolean
                    idempotentHint:
                      description: IdempotentHint says that a second call changes
                        nothing more. The default is false for a tool that writes.
                      type: boolean
                    maxDisplayRows:
                      description: MaxDisplayRows is the most rows in a markdown response's
                        table. The default is 100.
                      format: int32
                      minimum: 1
                      type: integer
                    metadata:
                      description: Metadata holds free-form notes for people.
                      x-kubernetes-preserve-unknown-fields: true
                    openWorldHint:
                      description: OpenWorldHint says that the tool reaches beyond
                        the database.
                      type: boolean
                    parameters:
                      description: Parameters are the tool's arguments.
                      items:
                        description: SQLParameter is one argument of a tool.
                        properties:
                          default:
                            description: Default is used when the argument is left
                              out, which makes it optional.
                            x-kubernetes-preserve-unknown-fields: true
                          description:
                            description: Description tells the agent what to pass.
                            type: string
                          enum:
                            description: Enum lists the only values allowed.
                            items:
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          itemType:
                            description: ItemType is the type of an array's items.
                              The default is string.
                            enum:
                            - string
                            - integer
                            - float
                            - boolean
                            type: string
                          max:
                            description: Max is the greatest number allowed.
                            type: number
                          maxLength:
                            description: MaxLength is the most characters of a string,
                              or items of an array.
                            format: int32
                            minimum: 0
                            type: integer
                          min:
                            description: Min is the least number allowed.
                            type: number
                          minLength:
                            description: MinLength is the fewest characters of a string,
                              or items of an array.
                            format: int32
                            minimum: 0
                            type: integer
                          name:
                            description: Name is the argument's name, and :name in
                              the statement.
                            maxLength: 128
                            minLength: 1
                            type: string
                          pattern:
                            description: Pattern is a JavaScript regular expression
                              that must match somewhere in a string.
                            type: string
                          required:
                            description: Required false lets an argument without a
                              default be left out; the empty string is then bound.
                            type: boolean
                          type:
                            description: Type is the argument's type.
                            enum:
                            - string
                            - integer
                            - float
                            - boolean
                            - array
                            type: string
                        required:
                        - name
                        - type
                        type: object
                      maxItems: 200
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    readOnlyHint:
                      description: ReadOnlyHint says that the tool changes nothing.
                        The default follows security.readOnly.
                      type: boolean
                    responseFormat:
                      description: ResponseFormat is the form of the text block. The
                        default is json.
                      enum:
                      - json
                      - markdown
                      type: string
                    rowsToFetch:
                      description: RowsToFetch is the most rows returned. The default
                        is 100.
                      format: int32
                      minimum: 1
                      type: integer
                    security:
                      description: Security says what the statement may do.
                      properties:
                        forbiddenKeywords:
                          description: ForbiddenKeywords are words that the statement
                            must not hold outside literals and comments.
                          items:
                            type: string
                          type: array
                        maxQueryLength:
                          description: MaxQueryLength is the most characters in the
                            statement. The default is 10,000.
                          format: int32
                          minimum: 1
                          type: integer
                        readOnly:
                          description: ReadOnly false lets the statement write, if
                            the source has allowWrites. The default is true.
                          type: boolean
                      type: object
                    statement:
                      description: Statement is the SQL, with :name for each parameter,
                        or ? for each in order.
                      type: string
                    tableFormat:
                      description: TableFormat is the style of a markdown response's
                        table. The default is markdown.
                      enum:
                      - markdown
                      - ascii
                      - grid
                      - compact
                      type: string
                  required:
                  - description
                  type: object
                  x-kubernetes-validations:
                  - message: statement is required unless enabled is false
                    rule: has(self.statement) || (has(self.enabled) && !self.enabled)
                description: Tools are SQL tools by name, in IBM's YAML tool schema
                  less "source".
                maxProperties: 2000
                type: object
            type: object
            x-kubernetes-validations:
            - message: source is required when there are tools
              rule: '!has(self.tools) || size(self.tools) == 0 || has(self.source)'
          status:
            description: Status is what every kind reports.
            properties:
              conditions:
                description: Conditions holds Ready (the configuration is usable)
                  and Reachable (the backend answers).
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
