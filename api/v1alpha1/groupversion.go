// Package v1alpha1 holds the four kinds that users declare.
//
// +kubebuilder:object:generate=true
// +groupName=triagemcp.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of every kind here.
var GroupVersion = schema.GroupVersion{Group: "triagemcp.dev", Version: "v1alpha1"}

// Kind names one of the four kinds.
type Kind string

// The four kinds.
const (
	KindTriageTarget Kind = "TriageTarget"
	KindSyslogRoot   Kind = "SyslogRoot"
	KindIBMiSource   Kind = "IBMiSource"
	KindToolSet      Kind = "ToolSet"
)

// AddToScheme registers the four kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&TriageTarget{}, &TriageTargetList{},
		&SyslogRoot{}, &SyslogRootList{},
		&IBMiSource{}, &IBMiSourceList{},
		&ToolSet{}, &ToolSetList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
