# Holds each pull request's model to the one on main. Copy this file to .github/workflows/, and set
# the variable SCOREFOLD_URL and two secrets: SCOREFOLD_KEY, of the role `append`, and
# SCOREFOLD_WRITE_KEY, of the role `write`.
name: Evaluate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

env:
  SERVER: ${{ vars.SCOREFOLD_URL }}
  RUN: churn:${{ github.sha }}-${{ github.run_attempt }}

jobs:
  evaluate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      # Your own two steps. The requirements include Scorefold, and the predictions have the
      # columns id, y_true and y_pred.
      - run: pip install -r requirements.txt
      - run: python predict.py --out predictions.csv

      # An empty --server is refused, so a missing variable cannot turn this into a local run.
      - name: Store the run and gate it
        env:
          SCOREFOLD_KEY: ${{ secrets.SCOREFOLD_KEY }}
        run: >-
          scorefold metrics predictions.csv --server "$SERVER" --ids id --save "$RUN"
          --against baseline --gate 'f1 no worse by 0.01' --markdown out.md --junit out.xml

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('out.md') != '' }}
        run: cat out.md >> "$GITHUB_STEP_SUMMARY"

      - name: Keep one comment on the pull request current
        if: ${{ !cancelled() && hashFiles('out.md') != '' && github.event_name == 'pull_request' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file out.md --edit-last --create-if-none

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gates
          path: out.xml

      - name: Make a run that passed on main the baseline
        if: ${{ github.event_name == 'push' }}
        env:
          SCOREFOLD_KEY: ${{ secrets.SCOREFOLD_WRITE_KEY }}
        run: scorefold evaluations baseline "$RUN" --server "$SERVER"
