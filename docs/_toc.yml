# The sidebar of the manual. The build fails for a page that is not listed.
root: index
subtrees:
  - caption: Start here
    entries:
      - file: participants
      - file: participants.zh
      - file: comparing
      - file: organizers
      - file: operators
  - caption: Tasks
    entries:
      - file: tasks/tsa-asr
      - file: tasks/slu
      - file: tasks/asr
      - file: tasks/diarization
      - file: tasks/translation
      - file: tasks/verification
      - file: tasks/detection
      - file: tasks/classification
      - file: tasks/regression
      - file: tasks/enhancement
      - file: tasks/tts
      - file: tasks/s2st
      - file: tasks/stance
  - caption: Scoring
    entries:
      - file: presets
      - file: files
      - file: tasks/tables
      - file: transcripts
      - file: attributes
      - file: uncertainty
  - caption: Results
    entries:
      - file: reports
      - file: papers
      - file: sharing
  - caption: Challenges
    entries:
      - file: phases
      - file: corrections
      - file: registration
      - file: data
      - file: talking
      - file: fair-play
      - file: ranking
      - file: ratings
      - file: bundles
      - file: programs
      - file: codabench
      - file: languages
  - caption: Models
    entries:
      - file: models
      - file: model-servers
      - file: steb-models
      - file: annotating
      - file: stance-clips
      - file: stance-judging
  - caption: The site
    entries:
      - file: settings
      - file: deployment
      - file: faults
      - file: sign-in
      - file: legal-pages
      - file: performance
      - file: changelog
  - caption: Programming
    entries:
      - file: command-line
      - file: api
      - file: adding-a-task
      - file: contributors
      - file: architecture
