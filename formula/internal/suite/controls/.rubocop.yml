AllCops:
  TargetRubyVersion: 2.7
  NewCops: enable
  SuggestExtensions: false

Layout/LineLength:
  Max: 120

Metrics/AbcSize:
  Max: 25

Metrics/ClassLength:
  Max: 130

# The only such texts are rpm's query formats.
Style/FormatStringToken:
  Enabled: false

# InSpec's vocabulary has has_rule? for have_rule, and is_expected.
Naming/PredicateName:
  Enabled: false
