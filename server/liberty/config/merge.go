package config

import (
	"slices"
	"strings"
)

// Liberty's schema says which elements can occur only once, and so merge without an
// id. These are the common ones. Any other is taken to be repeatable.
var (
	singletons = strings.Fields(`acmeCA administrator-role applicationManager applicationMonitor authCache authentication
		batchJMSDispatcher batchPersistence cdi cdi12 channelfw classloading collectiveController collectiveMember config
		ejbContainer executor featureManager federatedRepository httpDispatcher httpEncoding httpSession httpSessionCache
		httpSessionDatabase jpa jspEngine kerberos logging logstashCollector ltpa messagingEngine mimeTypes monitor mpHealth
		mpMetrics mpOpenAPI pluginConfiguration quickStartSecurity reader-role requestTiming spnego sslDefault transaction
		trustAssociation webAppSecurity webContainer wsocOutbound`)
	nestedSingletons = strings.Fields(`accessLogging application-bnd classloader compression connectionManager containerAuthData
		headers httpOptions jdbcDriver recoveryAuthData remoteIp samesite sslOptions tcpOptions web-ext`)
)

// document is a list of elements in which those that Liberty takes as one are merged.
type document struct {
	elements []*Element
	byKey    map[string]*Element
	nested   bool
}

// key is equal for elements that merge, and empty for one that never does.
func (d *document) key(e *Element) string {
	switch id := e.Get("id").Value; {
	case !d.nested && slices.Contains(singletons, e.Name):
		return e.Name
	case id != "":
		return e.Name + " " + id
	case d.nested && e.Text != "":
		return e.Name + "=" + e.Text
	case d.nested && (slices.Contains(nestedSingletons, e.Name) || strings.HasPrefix(e.Name, "properties")):
		return e.Name
	}
	return ""
}

func (d *document) add(e *Element, onConflict conflict) {
	key := d.key(e)
	earlier := d.byKey[key]
	switch {
	case earlier == nil:
		d.elements = append(d.elements, e)
		if d.byKey == nil {
			d.byKey = map[string]*Element{}
		}
		if key != "" {
			d.byKey[key] = e
		}
	case onConflict == replace:
		*earlier = *e
	case onConflict != ignore:
		earlier.absorb(e)
	}
}

func (e *Element) absorb(later *Element) {
	for _, attribute := range later.Attributes {
		if i := slices.IndexFunc(e.Attributes, func(a Setting) bool { return a.Name == attribute.Name }); i >= 0 {
			e.Attributes[i] = attribute
		} else {
			e.Attributes = append(e.Attributes, attribute)
		}
	}
	children := &document{nested: true}
	for _, child := range slices.Concat(e.Children, later.Children) {
		children.add(child, merge)
	}
	e.Children = children.elements
}
