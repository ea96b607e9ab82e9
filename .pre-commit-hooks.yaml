# Git ignores runtime scouts, so no runner passes them in: each hook always runs and finds its own
# files. Without `verbose`, a hook that passes could not show an advisory.
- id: scout-lifecycle
  name: validate and archive scouts
  description: Validate scouts, withhold secrets from them, archive those of closed features, and print advisories.
  entry: scout hook pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: scout-validate
  name: validate scouts
  description: Check staged surveys, staged and runtime reports, and the settings.
  entry: scout hook validate
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: scout-archive
  name: archive scouts
  description: Archive the scouts of closed features into this commit. With share_surveys, add the surveys of the files that it changes.
  entry: scout hook archive
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: scout-doctor
  name: advise on scouts
  description: Print advisories. Never blocks and never deletes.
  entry: scout hook doctor
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: scout-close
  name: close features named in the message
  description: Act on a close that the commit message records.
  # Python starts only if the message has something like a close, or if git cannot read it.
  entry: >-
    sh -c 'found=$(git rev-list --no-walk --encoding=UTF-8 -i -F
    --grep=feature-close --grep=feature:close HEAD --) && [ -z "$found" ]
    || exec scout hook post-commit'
  language: python
  stages: [post-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: scout-prep
  name: prepare a scout
  description: The prep verb. Give its flags in args.
  entry: scout-prep
  language: python
  stages: [manual]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: scout-commit
  name: commit a scout
  description: The commit verb. Give its flags in args.
  entry: scout-commit
  language: python
  stages: [manual]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
