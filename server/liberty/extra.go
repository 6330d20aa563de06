package liberty

// ExtraDirectories are the declared directories beyond Liberty's own, where applications may keep logs.
func (s *Server) ExtraDirectories() []string { return s.config.ExtraDirectories }
