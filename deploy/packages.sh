# shellcheck shell=bash disable=SC2034 # sourced by deploy/setup and tests/lab/debian-root
# Debian's packages, by purpose.

required_packages=(libc6-dev meson ninja-build pkg-config postgresql postgresql-client tzdata
    libarchive-dev libcurl4-openssl-dev libglib2.0-dev libjson-c-dev libmicrohttpd-dev libpq-dev
    libxxhash-dev libzstd-dev zlib1g-dev
    # For reports. Fonts for further scripts are large, and left to the sites that need them.
    fonts-dejavu-core fonts-open-sans libpango1.0-dev)
# For the features that meson_options.txt can disable. The lab tests cover the first two.
live_feature_packages=(libhdf5-dev libsystemd-dev)
# In forky, xlsxwriter.pc requires minizip.pc, but its package does not depend on that.
report_feature_packages=(libgmime-3.0-dev libminizip-dev libxlsxwriter-dev)
# For tests/lab/slurm-lab and its workload.
lab_packages=(gcc iproute2 mariadb-server munge openmpi-bin procps slurm-client
    slurm-wlm-hdf5-plugin slurmctld slurmd slurmdbd)
# For building and running the lab tests.
lab_test_packages=(libcriterion-dev libslurm-dev zstd)
