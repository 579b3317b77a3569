package service

import "context"

func (s *Service) wireOperations(context.Context) error { return nil }
