package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Conditions returns the status conditions.
func (t *TriageTarget) Conditions() []metav1.Condition { return t.Status.Conditions }

// Conditions returns the status conditions.
func (r *SyslogRoot) Conditions() []metav1.Condition { return r.Status.Conditions }

// Conditions returns the status conditions.
func (s *IBMiSource) Conditions() []metav1.Condition { return s.Status.Conditions }

// Conditions returns the status conditions.
func (s *ToolSet) Conditions() []metav1.Condition { return s.Status.Conditions }
