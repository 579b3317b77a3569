package service

import "context"

func (s *Service) wireUpkeep(context.Context) error { return nil }
