package tools

func libertyLogTools() []*Tool {
	return nil
}
