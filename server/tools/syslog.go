package tools

func syslogTools() []*Tool {
	return nil
}
