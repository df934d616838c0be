# For .gitlab-ci.yml of the CONTROL project, to be run by a pipeline schedule. See
# integrations/gitlab/README.md, also for the protected variables that it needs.
spec:
  inputs:
    request:
      description: The number of a merge request to examine again; empty for all that wait
      default: ""
      regex: ^[0-9]*$
---
warrant:
  image: debian:12
  # A runner whose containers may make user namespaces.
  tags: [warrant]
  resource_group: warrant
  rules:
    # Never by a trigger token, whose holder could set any variable of this job.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE =~ /^(schedule|web)$/
  variables:
    WARRANT_SOURCE: $CI_SERVER_URL/YOUR-GROUP/warrant.git
    WARRANT_COMMIT: COMMIT
    WARRANT_CI_REPOSITORY: YOUR-GROUP/YOUR-CODE
    WARRANT_CI_TARGET: main
    WARRANT_CI_REQUEST: "$[[ inputs.request ]]"
    WARRANT_CI_FORGE: gitlab
    WARRANT_CI_SERVER_URL: $CI_SERVER_URL
    WARRANT_CI_API_URL: $CI_API_V4_URL
  before_script:
    - apt-get update -qq
    - apt-get install -qq -y --no-install-recommends ca-certificates git git-lfs make python3
    - source=$(mktemp -d)
    - git clone --quiet --no-checkout "$WARRANT_SOURCE" "$source"
    - git -C "$source" checkout --quiet --detach "$WARRANT_COMMIT"
    - folder=$("$source/integrations/ci/install")
    - export PATH="$folder:$PATH"
    - warrant doctor
  script:
    - python3 -I "$source/integrations/ci/warrant-ci" gate
