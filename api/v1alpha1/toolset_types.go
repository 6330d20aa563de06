package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ToolSet defines SQL tools, and a narrower view served at /mcp/<name>.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=triage
type ToolSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ToolSetSpec `json:"spec"`
	Status Status      `json:"status,omitzero"`
}

// ToolSetList is a list of ToolSets.
//
// +kubebuilder:object:root=true
type ToolSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ToolSet `json:"items"`
}

// ToolSetSpec lists the tools of one view.
type ToolSetSpec struct {
	// Title is a short name for people.
	Title string `json:"title,omitempty"`
	// Description says what the tools are for.
	Description string `json:"description,omitempty"`
	// Source names the IBMiSource that the tools run on.
	Source string `json:"source,omitempty"`
	// Tools are SQL tools by name, in IBM's YAML tool schema less "source".
	Tools map[string]SQLTool `json:"tools,omitempty"`
	// Include adds built-in tools, or tools that another ToolSet defines, by name or glob. It grants nothing.
	Include []string `json:"include,omitempty"`
	// Selector picks the targets, roots and sources that this view shows. The default is all.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// SQLTool is one statement that an agent can run.
type SQLTool struct {
	// Description tells the agent what the tool answers.
	Description string `json:"description"`
	// Statement is the SQL, with :name for each parameter.
	Statement string `json:"statement,omitempty"`
}
