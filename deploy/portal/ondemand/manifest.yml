---
name: Job efficiency
category: Jobs
description: What your jobs requested and used, and what to change.
icon: fa://chart-bar
