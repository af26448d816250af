AllCops:
  TargetRubyVersion: 2.7
  NewCops: enable
  SuggestExtensions: false

Layout/LineLength:
  Max: 120

# InSpec's vocabulary has has_rule? for have_rule, and is_expected.
Naming/PredicateName:
  Enabled: false
