-- See model/run_layout.h. The flags are true or NULL, which takes no space.
ALTER TABLE eff_store.job
    ADD COLUMN mem_need_mib bigint,
    ADD COLUMN has_concurrent_steps boolean,
    ADD COLUMN is_srun_session boolean;
ALTER TABLE eff_store.frozen_job
    ADD COLUMN mem_need_mib bigint,
    ADD COLUMN has_concurrent_steps boolean,
    ADD COLUMN is_srun_session boolean;
