package liberty

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty/config"
)

// maxShownValue keeps one setting from filling an answer.
const maxShownValue = 2000

// Setting is one value of the effective configuration, redacted.
type Setting struct {
	// Name is like dataSource[orders]/properties@serverName, ${variable} or jvm.options:-Xmx.
	Name  string `json:"name"`
	Value string `json:"value"`
	// Origin is a file, relative to the server's directory if inside it, and a line.
	Origin string `json:"origin"`
	// Variables says where each variable in the value was defined.
	Variables map[string]string `json:"variables,omitempty"`

	// listed marks one of several values under a name, as features are.
	listed bool
}

// show resolves and redacts a value. Each variable is redacted under its own name
// first, so a password stays hidden when a harmless attribute refers to it.
func (s *State) show(name, value string) string {
	return s.Secrets.Value(name, s.Config.ResolveWith(value, func(variable config.Setting) string {
		return s.Secrets.Value(variable.Name, variable.Value)
	}))
}

// place makes a path or an origin short and safe to show.
func (s *State) place(origin string) string {
	return s.Secrets.Text(strings.TrimPrefix(origin, s.Directories.Config+"/"))
}

// settingsList flattens the effective configuration.
type settingsList struct {
	*State
	// portable leaves Liberty's own variables unresolved, so that servers in different directories compare equal.
	portable bool
	settings []Setting
}

func (s *State) settings(portable bool) []Setting {
	l := &settingsList{State: s, portable: portable}
	s.Config.Root.Walk(l.addElement)
	for _, variable := range s.Config.Variables() {
		l.add("${"+variable.Name+"}", variable, variable.Name)
	}
	for _, option := range s.Config.JVMOptions {
		l.addJVMOption(option)
	}
	for _, property := range s.Config.Referenced {
		file, _, _ := strings.Cut(path.Base(property.Origin), ":")
		l.add(file+":"+property.Name, property, property.Name)
	}
	return l.settings
}

func (l *settingsList) addElement(place string, e *config.Element) {
	// In <property name="password" value="x"/>, the value goes by the other attribute's name.
	names := func(name string) []string {
		if !strings.EqualFold(name, "value") && !strings.EqualFold(name, "defaultValue") {
			return []string{name}
		}
		return []string{name, e.Name, e.Get("name").Value, e.Get("jndiName").Value, e.Get("key").Value, e.Get("id").Value}
	}
	for _, attribute := range e.Attributes {
		if attribute.Name != "id" || len(e.Attributes) == 1 {
			l.add(place+"@"+attribute.Name, attribute, names(attribute.Name)...)
		}
	}
	for _, child := range e.Children {
		if child.Text != "" {
			l.add(place+"/"+child.Name, config.Setting{Value: child.Text, Origin: child.Origin}, names(child.Name)...).listed = true
		}
	}
	if len(e.Attributes)+len(e.Children)+len(e.Text) == 0 {
		l.add(place, config.Setting{Origin: e.Origin})
	}
}

var sizedOption = regexp.MustCompile(`^(-X(?:mx|ms|mn|ss|mso|scmx)|-XX:\w+=)`)

func (l *settingsList) addJVMOption(option config.Setting) {
	if strings.HasPrefix(option.Value, "-D") && strings.Contains(option.Value, "=") {
		return // It is among the variables.
	}
	name := strings.TrimSuffix(sizedOption.FindString(option.Value), "=")
	l.settings = append(l.settings, Setting{
		Name: strings.TrimSuffix("jvm.options:"+name, ":"), Value: l.Secrets.File("jvm.options", option.Value), Origin: l.place(option.Origin), listed: name == "",
	})
}

// add hides the value if it is a secret under any of secretNames.
func (l *settingsList) add(name string, written config.Setting, secretNames ...string) *Setting {
	setting := Setting{Name: answer.Clip(l.Secrets.Text(name), maxShownValue), Origin: l.place(written.Origin)}
	setting.Value = l.Config.ResolveWith(written.Value, func(variable config.Setting) string {
		if variable.Origin == config.FromLiberty {
			return cmp.Or(l.unresolvedIfPortable(variable.Name), variable.Value)
		}
		if setting.Variables == nil {
			setting.Variables = map[string]string{}
		}
		if len(setting.Variables) < 20 {
			setting.Variables[answer.Clip(variable.Name, 200)] = l.place(variable.Origin)
		}
		return l.Secrets.Value(variable.Name, variable.Value)
	})
	for _, secretName := range secretNames {
		setting.Value = l.Secrets.Value(secretName, setting.Value)
	}
	l.settings = append(l.settings, setting)
	return &l.settings[len(l.settings)-1]
}

func (l *settingsList) unresolvedIfPortable(name string) string {
	if l.portable {
		return "${" + name + "}"
	}
	return ""
}
